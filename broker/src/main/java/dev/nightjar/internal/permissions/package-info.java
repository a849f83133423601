/** What a connected client may do, by its access rules and the authorizer. */
@NullMarked
package dev.nightjar.internal.permissions;

import org.jspecify.annotations.NullMarked;
