/** Replicates a member's log with Apache Ratis. */
@NullMarked
package dev.nightjar.cluster.raft;

import org.jspecify.annotations.NullMarked;
