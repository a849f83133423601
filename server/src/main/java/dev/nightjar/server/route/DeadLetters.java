package dev.nightjar.server.route;

import dev.nightjar.api.Feed;
import dev.nightjar.api.InvalidMessageException;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.Sender;
import io.cloudevents.CloudEvent;
import java.util.List;

/** Publishes the events that an endpoint rejects. One that nobody subscribes to is retained instead, so that none is lost. */
record DeadLetters(String route, String topic) {
    /** Throws a {@link RefusedException} if there is no room. */
    void put(Sender sender, Feed.Entry entry, CloudEvent event, int status) {
        ReasonCode receipt = publish(sender, topic, false, entry, event, status);
        if (receipt == ReasonCode.NO_MATCHING_SUBSCRIBERS) {
            receipt = publish(sender, topic + "/" + entry.id(), true, entry, event, status);
        }
        if (receipt.isFailure()) {
            throw RefusedException.of(receipt);
        }
    }

    private ReasonCode publish(
            Sender sender, String to, boolean retain, Feed.Entry entry, CloudEvent event, int status) {
        Message.Builder letter = Message.to(to)
                .retain(retain)
                .userProperty("route", route)
                .userProperty("status", Integer.toString(status))
                .userProperty("topic", entry.message().topic());
        try {
            return send(
                    sender,
                    letter.build().toBuilder()
                            .contentType("application/cloudevents+json")
                            .payload(Mode.STRUCTURED.pack(List.of(event)).body()));
        } catch (InvalidMessageException tooLarge) {
            return send(sender, letter.payload(entry.message().payload()));
        }
    }

    private static ReasonCode send(Sender sender, Message.Builder letter) {
        return sender.publish(List.of(letter.build())).join().get(0);
    }
}
