/** Replicates the commit log with Apache Ratis. */
@NullMarked
package dev.nightjar.cluster.internal.raft;

import org.jspecify.annotations.NullMarked;
