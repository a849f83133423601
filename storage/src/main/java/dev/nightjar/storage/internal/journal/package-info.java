/** The write-ahead journal: one checksummed record for each commit, in segment files that are reused. */
@NullMarked
package dev.nightjar.storage.internal.journal;

import org.jspecify.annotations.NullMarked;
