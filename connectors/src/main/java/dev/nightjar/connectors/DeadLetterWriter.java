package dev.nightjar.connectors;

import dev.nightjar.Admin;
import dev.nightjar.DeadLetters;
import dev.nightjar.api.Feed;
import dev.nightjar.api.InvalidMessageException;
import dev.nightjar.api.Message;
import dev.nightjar.api.Sender;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/** Stores the messages that a sink rejects as dead letters, and publishes them to the dead-letter topic. */
record DeadLetterWriter(RouteConfig route, WebhookSink sink, DeadLetters stored, Sender sender)
        implements AutoCloseable {
    private static final Duration RETENTION = Duration.ofDays(14);

    /** Throws a {@link RefusedException} if the store is full. */
    void add(Feed.Entry entry, int status) {
        Message message = entry.message();
        boolean resent = entry.clientId().equals(Admin.feedId(route.name()));
        Message.Builder letter = Message.to(route.deadLetterTopic())
                .userProperty("route", route.name())
                .userProperty("status", Integer.toString(status));
        Message.Builder whole = letter.build().toBuilder()
                .userProperty("topic", resent ? Enrichment.userProperty(message, "topic") : message.topic())
                .payload(message.payload());
        sink.fillDeadLetter(entry, whole);
        stored.add(entry.id(), whole.build().toBuilder().expiry(RETENTION).build());
        publish(whole.build(), letter, message.payload());
    }

    /** Publishes the letter or, if that exceeds the packet limit, as much of the message's own payload as fits. */
    private void publish(Message whole, Message.Builder shortened, byte[] payload) {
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
