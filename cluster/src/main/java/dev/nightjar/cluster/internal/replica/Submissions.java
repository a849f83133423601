package dev.nightjar.cluster.internal.replica;

import dev.nightjar.internal.state.Command;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** The commands that wait for an entry. Any thread may add to them, and one at a time takes them. */
final class Submissions {
    /** Commands with the bytes that their event loops have counted for them, and how many of them somebody waits for. */
    record Submission(List<Command> commands, long bytes, int urgentCommands) {}

    private final ConcurrentLinkedQueue<Submission> queue = new ConcurrentLinkedQueue<>();
    private final AtomicLong bytes = new AtomicLong();
    private final AtomicLong urgentCommands = new AtomicLong();
    private boolean wasOvertaken;

    /** Takes commands, and tells whether somebody waits for any of them. */
    boolean add(List<Command> commands, long commandBytes) {
        int urgent = 0;
        for (Command command : commands) {
            urgent += command instanceof Command.Acknowledge acknowledge && !acknowledge.urgent() ? 0 : 1;
        }
        bytes.addAndGet(commandBytes);
        urgentCommands.addAndGet(urgent);
        queue.add(new Submission(commands, commandBytes, urgent));
        return urgent > 0;
    }

    boolean isEmpty() {
        return queue.isEmpty();
    }

    long bytes() {
        return bytes.get();
    }

    long urgentCommands() {
        return urgentCommands.get();
    }

    /**
     * Takes submissions up to a size, or one that is larger. Before each large one, other clients' commands get one turn
     * to overtake all that are large, so that they never wait for more than one.
     */
    Submission take(long mostBytes) {
        Submission first = queue.peek();
        boolean overtaking = first != null && first.bytes > mostBytes && !wasOvertaken;
        List<Submission> taken = overtaking ? takeOvertaking(mostBytes) : List.of();
        wasOvertaken = !taken.isEmpty();
        return join(wasOvertaken ? taken : takeInOrder(mostBytes));
    }

    private List<Submission> takeInOrder(long mostBytes) {
        var taken = new ArrayList<Submission>();
        long sum = 0;
        for (Submission next; (next = queue.peek()) != null && (taken.isEmpty() || sum + next.bytes <= mostBytes); ) {
            taken.add(queue.remove());
            sum += next.bytes;
        }
        return taken;
    }

    private List<Submission> takeOvertaking(long mostBytes) {
        var taken = new ArrayList<Submission>();
        var passed = new HashSet<String>();
        long sum = 0;
        for (Iterator<Submission> all = queue.iterator(); all.hasNext(); ) {
            Submission next = all.next();
            if (!next.commands.stream()
                    .allMatch(command -> command instanceof Command.OfConnection || command instanceof Command.Tick)) {
                break; // An administrator's command may concern any client.
            }
            if (sum + next.bytes <= mostBytes && clientsOf(next).noneMatch(passed::contains)) {
                all.remove();
                taken.add(next);
                sum += next.bytes;
            } else {
                clientsOf(next).forEach(passed::add);
            }
        }
        return taken;
    }

    private static Stream<String> clientsOf(Submission submission) {
        return submission.commands.stream()
                .flatMap(command -> command instanceof Command.OfConnection of
                        ? Stream.of(of.origin().clientId())
                        : Stream.empty());
    }

    private Submission join(List<Submission> taken) {
        var commands = new ArrayList<Command>();
        long sum = 0;
        int urgent = 0;
        for (Submission submission : taken) {
            commands.addAll(submission.commands);
            sum += submission.bytes;
            urgent += submission.urgentCommands;
        }
        bytes.addAndGet(-sum);
        urgentCommands.addAndGet(-urgent);
        return new Submission(commands, sum, urgent);
    }
}
