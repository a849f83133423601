/** Who a client is, by password, token, certificate or callback, and which rules bind it. */
@NullMarked
package dev.nightjar.server.identity;

import org.jspecify.annotations.NullMarked;
