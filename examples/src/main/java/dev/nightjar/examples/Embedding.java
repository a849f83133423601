package dev.nightjar.examples;

import dev.nightjar.Nightjar;
import dev.nightjar.access.Action;
import dev.nightjar.access.Rules;
import dev.nightjar.api.Message;
import java.util.concurrent.CompletableFuture;

/** A broker inside a program, with access rules, a subscriber and a retained message. */
public final class Embedding {
    private Embedding() {}

    public static void main(String[] args) {
        Rules rules = Rules.builder()
                .allow(Action.PUBLISH, "sensors/" + Rules.CLIENT_ID)
                .allow(Action.READ, "sensors/#")
                .build();
        try (var broker = Nightjar.builder()
                .port(0)
                .inMemory()
                .policy(client -> rules.about(client.id(), client.identity()))
                .start()) {
            System.out.println("Clients can connect to " + broker.uri());
            broker.publish(Message.to("sensors/hall")
                            .payload("21.5")
                            .retain(true)
                            .build())
                    .join();

            var first = new CompletableFuture<Message>();
            broker.subscribe("sensors/#", first::complete);
            System.out.println(first.join().topic() + " is " + first.join().text());
        }
    }
}
