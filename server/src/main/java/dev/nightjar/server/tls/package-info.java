/** Certificates and keys, from their files to a TLS context. */
@NullMarked
package dev.nightjar.server.tls;

import org.jspecify.annotations.NullMarked;
