/** What {@code dev.nightjar.Admin} reports about a running broker. Part of the public API. */
@NullMarked
package dev.nightjar.admin;

import org.jspecify.annotations.NullMarked;
