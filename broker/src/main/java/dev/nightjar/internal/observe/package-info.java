/** Metrics, events, discard counts, traces and the sample of topics. The core reports to them through one observer. */
@NullMarked
package dev.nightjar.internal.observe;

import org.jspecify.annotations.NullMarked;
