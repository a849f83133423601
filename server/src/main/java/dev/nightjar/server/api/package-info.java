/** The HTTP API's operations, in EMQX's and Azure Event Grid's shapes. They use the broker as an embedder would. */
@NullMarked
package dev.nightjar.server.api;

import org.jspecify.annotations.NullMarked;
