package dev.nightjar.server.client;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "sub",
        description = "Subscribe at any broker, and print the messages.",
        sortOptions = false,
        abbreviateSynopsis = true)
public final class Sub implements Callable<Integer> {
    @Mixin
    SubscriptionFlags subscriptions = new SubscriptionFlags();

    @Mixin
    Printer printer = new Printer();

    @Mixin
    SessionFlags session = new SessionFlags();

    @Override
    public Integer call() {
        return subscriptions.listen(session, (client, delivery) -> printer.print(delivery), printer::flush);
    }
}
