package dev.nightjar.server.api;

import dev.nightjar.Admin;
import dev.nightjar.admin.SubscriptionInfo;
import dev.nightjar.mqtt.TopicFilter;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Operations;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Lists the subscriptions of all clients. */
record SubscriptionApi(Admin admin) {
    record SubscriptionJson(
            String node, String clientid, String topic, int qos, int nl, int rap, int rh, int subid, boolean durable) {}

    void addTo(Operations api) {
        api.view("/api/v5/subscriptions", call -> {
            Stream<SubscriptionInfo> all = call.query("clientid")
                    .map(id -> admin.subscriptions(id).stream())
                    .orElseGet(admin::subscriptions);
            return Paging.of(call)
                    .cut(filter(call, all), true, page -> page.stream().map(SubscriptionApi::toJson));
        });
    }

    private static Stream<SubscriptionInfo> filter(Call call, Stream<SubscriptionInfo> all) {
        long qos = call.number("qos", 0, 2, -1);
        Optional<String> node = call.query("node");
        Optional<Boolean> durable = call.choice("durable", "true", "false").map(Boolean::valueOf);
        Optional<String> topic = call.query("topic");
        Optional<String> group = call.query("share_group")
                .map(name -> (name.equals("$queue") ? "" : TopicFilter.SHARE_PREFIX) + name + "/");
        Predicate<String> matches =
                call.query("match_topic").map(TopicFilter::matching).orElse(filter -> true);
        return all.filter(each -> (qos < 0 || each.qos() == qos)
                && topic.map(wanted -> names(wanted, each.filter())).orElse(true)
                && node.map(each.node()::equals).orElse(true)
                && durable.map(wanted -> wanted == each.durable()).orElse(true)
                && group.map(each.filter()::startsWith).orElse(true)
                && matches.test(each.filter()));
    }

    /** A shared subscription is found with or without its share name. */
    private static boolean names(String wanted, String filter) {
        return filter.endsWith(wanted)
                && (wanted.equals(filter)
                        || wanted.equals(TopicFilter.of(filter).withoutShareName()));
    }

    static SubscriptionJson toJson(SubscriptionInfo info) {
        int nl = info.noLocal() ? 1 : 0;
        int rap = info.retainAsPublished() ? 1 : 0;
        int rh = info.retainHandling();
        return new SubscriptionJson(
                info.node(),
                info.clientId(),
                info.filter(),
                info.qos(),
                nl,
                rap,
                rh,
                info.identifier(),
                info.durable());
    }
}
