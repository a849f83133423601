package dev.nightjar.cli.bench;

import java.util.concurrent.Executor;

/**
 * What all clients of one benchmark run share.
 *
 * @param name a random prefix of the run's client ids and topics
 */
record BenchContext(String name, Workload load, Executor loop, DeliveryStats stats, ConnectionTracker connections) {}
