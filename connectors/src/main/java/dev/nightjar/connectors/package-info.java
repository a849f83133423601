/** Routes, which deliver messages from a durable queue to a webhook. Start at {@link dev.nightjar.connectors.Route}. */
@NullMarked
package dev.nightjar.connectors;

import org.jspecify.annotations.NullMarked;
