package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.Admin;
import dev.nightjar.admin.SubscriptionInfo;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.topic.FilterSet;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Operation;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Every client's subscriptions. */
final class SubscriptionApi {
    private static final String SHARED = Subscription.SHARE_PREFIX;

    private SubscriptionApi() {}

    static Operation operation(Admin admin) {
        return Operation.view("/api/v5/subscriptions", call -> {
            Stream<SubscriptionInfo> all = call.query("clientid")
                    .map(id -> admin.subscriptions(id).stream())
                    .orElseGet(admin::subscriptions);
            return Paging.of(call)
                    .cut(all.filter(filter(call)), true, page -> page.stream().map(SubscriptionApi::write));
        });
    }

    private static Predicate<SubscriptionInfo> filter(Call call) {
        long qos = call.number("qos", 0, 2, -1);
        Optional<String> node = call.query("node");
        Optional<Boolean> durable = call.choice("durable", "true", "false").map(Boolean::valueOf);
        Optional<String> exact = call.query("topic");
        Optional<String> group = call.query("share_group").map(name -> SHARED + name + "/");
        Optional<Predicate<String>> matching = call.query("match_topic").map(FilterSet::covering);
        return subscription -> {
            String filter = subscription.filter();
            return (qos < 0 || subscription.qos() == qos)
                    && exact.map(wanted -> wanted.equals(filter) || wanted.equals(Subscription.topicFilter(filter)))
                            .orElse(true)
                    && node.map(subscription.node()::equals).orElse(true)
                    && durable.map(wanted -> wanted == subscription.durable()).orElse(true)
                    && group.map(filter::startsWith).orElse(true)
                    && matching.map(test -> test.test(Subscription.topicFilter(filter)))
                            .orElse(true);
        };
    }

    static ObjectNode write(SubscriptionInfo subscription) {
        return Json.object()
                .put("node", subscription.node())
                .put("clientid", subscription.clientId())
                .put("topic", subscription.filter())
                .put("qos", subscription.qos())
                .put("nl", subscription.noLocal() ? 1 : 0)
                .put("rap", subscription.retainAsPublished() ? 1 : 0)
                .put("rh", subscription.retainHandling())
                .put("subid", subscription.identifier())
                .put("durable", subscription.durable());
    }
}
