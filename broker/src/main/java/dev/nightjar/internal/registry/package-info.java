/** What administrators store at run time: users, access rules, bans, bridges and feeds. */
@NullMarked
package dev.nightjar.internal.registry;

import org.jspecify.annotations.NullMarked;
