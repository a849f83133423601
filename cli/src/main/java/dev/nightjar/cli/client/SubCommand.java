package dev.nightjar.cli.client;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "sub",
        description = "Subscribe at any broker, and print the messages.",
        sortOptions = false,
        abbreviateSynopsis = true)
public final class SubCommand implements Runnable {
    @Mixin
    SubscriptionFlags subscriptions = new SubscriptionFlags();

    @Mixin
    MessagePrinter printer = new MessagePrinter();

    @Mixin
    SessionFlags session = new SessionFlags();

    @Override
    public void run() {
        subscriptions.listen(session, (client, delivery) -> printer.print(delivery), client -> printer.flush());
    }
}
