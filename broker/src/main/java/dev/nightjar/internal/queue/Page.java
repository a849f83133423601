package dev.nightjar.internal.queue;

import java.util.List;

/** What a queue holds from one sequence number to before another. Numbers in no range have been deleted. */
public record Page(long from, List<MessageRange> ranges, long to) {}
