/** An HTTP client and encoding helpers that the server shares. They are not API. */
@NullMarked
package dev.nightjar.connectors.support;

import org.jspecify.annotations.NullMarked;
