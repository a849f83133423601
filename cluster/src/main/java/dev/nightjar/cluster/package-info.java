/** A cluster of brokers. Start at {@link dev.nightjar.cluster.Cluster}; the packages below this one are internal. */
@NullMarked
package dev.nightjar.cluster;

import org.jspecify.annotations.NullMarked;
