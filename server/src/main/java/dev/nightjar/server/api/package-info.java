/** The HTTP API's operations, in EMQX's and Azure Event Grid's formats. They use only the broker's public API. */
@NullMarked
package dev.nightjar.server.api;

import org.jspecify.annotations.NullMarked;
