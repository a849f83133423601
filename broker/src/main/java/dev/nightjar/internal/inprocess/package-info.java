/** The embedding application's publishers, subscribers and feeds. They use the same sessions as clients on sockets, without any packets. */
@NullMarked
package dev.nightjar.internal.inprocess;

import org.jspecify.annotations.NullMarked;
