package dev.nightjar.server.route;

import dev.nightjar.api.Feed;
import dev.nightjar.api.InvalidMessageException;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.Sender;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Publishes the events that an endpoint rejects. One that nobody subscribes to is retained instead, so that none is lost. */
record DeadLetters(String route, String topic) {
    private static final Duration KEPT = Duration.ofDays(14);

    /** Throws a {@link RefusedException} if there is no room. */
    void put(Sender sender, Feed.Entry entry, Optional<Mode.Parcel> event, int status) {
        Function<Message.Builder, ReasonCode> publish = letter -> publish(
                sender,
                entry,
                event,
                letter.userProperty("route", route).userProperty("status", Integer.toString(status)));
        ReasonCode receipt = publish.apply(Message.to(topic));
        if (receipt == ReasonCode.NO_MATCHING_SUBSCRIBERS) {
            receipt = publish.apply(
                    Message.to(topic + "/" + entry.id()).retain(true).expiry(KEPT));
        }
        if (receipt.isFailure()) {
            throw RefusedException.of(receipt);
        }
    }

    /** Sends the event or, if that exceeds the packet limit, as much of the message's own payload as fits. */
    private static ReasonCode publish(
            Sender sender, Feed.Entry entry, Optional<Mode.Parcel> event, Message.Builder letter) {
        Message.Builder next =
                letter.build().toBuilder().userProperty("topic", entry.message().topic());
        byte[] payload = entry.message().payload();
        next = event.isPresent()
                ? next.contentType("application/cloudevents+json")
                        .payload(event.get().body())
                : next.payload(payload);
        for (int length = payload.length; length >= 0; length = length / 2 - 1) {
            try {
                return sender.publish(List.of(next.build())).join().get(0);
            } catch (InvalidMessageException tooLarge) {
                next = letter.payload(Arrays.copyOf(payload, length));
            }
        }
        return sender.publish(List.of(next.build())).join().get(0);
    }
}
