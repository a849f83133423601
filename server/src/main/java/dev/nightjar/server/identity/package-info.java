/** Authentication by password, JWT, certificate or HTTP service, and the access rules that result. */
@NullMarked
package dev.nightjar.server.identity;

import org.jspecify.annotations.NullMarked;
