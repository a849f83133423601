/** File handling, logging and text helpers that several packages of the server share. */
@NullMarked
package dev.nightjar.server.util;

import org.jspecify.annotations.NullMarked;
