/** Watching messages pass, for traces and the tree of topics. While nobody watches, none of this exists. */
@NullMarked
package dev.nightjar.internal.observe;

import org.jspecify.annotations.NullMarked;
