package dev.nightjar.connectors;

import dev.nightjar.DeadLetters;
import dev.nightjar.Nightjar;
import dev.nightjar.api.Feed;
import dev.nightjar.api.InvalidMessageException;
import dev.nightjar.api.Message;
import dev.nightjar.api.Sender;
import io.cloudevents.jackson.JsonFormat;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/** Keeps the events that an endpoint rejects as dead letters, and tells whoever subscribes. */
final class DeadLetterWriter implements AutoCloseable {
    private static final Duration KEPT = Duration.ofDays(14);

    final DeadLetters stored;
    private final RouteConfig plan;
    private final Sender sender;

    DeadLetterWriter(RouteConfig plan, Nightjar broker) {
        this.plan = plan;
        stored = broker.admin().deadLettersOfFeed(plan.name, plan.deadLetterTopic);
        sender = broker.sender("dead_letters", Runnable::run);
    }

    /** Throws a {@link RefusedException} if there is no room. */
    void add(Feed.Entry entry, int status) {
        Message message = entry.message();
        Message.Builder letter = Message.to(plan.deadLetterTopic)
                .userProperty("route", plan.name)
                .userProperty("status", Integer.toString(status));
        Message.Builder whole = letter.build().toBuilder()
                .userProperty(
                        "topic",
                        plan.events.isResent(entry) ? Enrichment.userProperty(message, "topic") : message.topic())
                .payload(message.payload());
        plan.pack(CloudEventEncoder.STRUCTURED, List.of(entry))
                .ifPresent(event -> whole.contentType(JsonFormat.CONTENT_TYPE).payload(event.body()));
        stored.add(entry.id(), whole.build().toBuilder().expiry(KEPT).build());
        announce(whole.build(), letter, message.payload());
    }

    /** Publishes the letter or, if that exceeds the packet limit, as much of the message's own payload as fits. */
    private void announce(Message whole, Message.Builder shortened, byte[] payload) {
        Message next = whole;
        for (int length = payload.length; length >= 0; length = length / 2 - 1) {
            try {
                sender.publish(List.of(next)).join();
                return;
            } catch (InvalidMessageException tooLarge) {
                next = shortened.payload(Arrays.copyOf(payload, length)).build();
            }
        }
    }

    @Override
    public void close() {
        sender.close();
    }
}
