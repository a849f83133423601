package dev.nightjar.queue;

import java.util.List;

/** What a queue holds from one sequence number to before another. Numbers without a run have expired. */
public record Page(long from, List<Run> runs, long to) {}
