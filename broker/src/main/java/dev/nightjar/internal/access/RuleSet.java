package dev.nightjar.internal.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.mqtt.topic.FilterSet;
import dev.nightjar.mqtt.topic.Topic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Access rules in the form in which the broker evaluates and stores them. An action is a set of bits. */
public final class RuleSet {
    public static final RuleSet NONE = new RuleSet(new Tier[0], null, null);
    private static final int DENY_SHIFT = Integer.SIZE;

    /** Consecutive rules in which no denial follows a grant, so that one lookup serves them all. */
    private static final class Tier {
        final FilterSet filters;
        final Map<String, Long> exactFilters;
        final List<Rule> rules;

        /** Has the placeholders' values, where those are not the values of the set that the tier is in. */
        final @Nullable RuleSet values;

        long everywhere;

        Tier() {
            filters = new FilterSet();
            exactFilters = new HashMap<>(0);
            rules = new ArrayList<>(1);
            values = null;
        }

        Tier(Tier shared, RuleSet values) {
            filters = shared.filters;
            exactFilters = shared.exactFilters;
            rules = shared.rules;
            everywhere = shared.everywhere;
            this.values = shared.values != null ? shared.values : values;
        }

        void add(Rule rule) {
            filters.add(rule.filter, rule.bits);
            rules.add(rule);
        }
    }

    private record Rule(long bits, String filter, String source) {}

    private final Tier[] tiers;
    private final byte @Nullable [] clientId;
    private final byte @Nullable [] name;

    private RuleSet(Tier[] tiers, byte @Nullable [] clientId, byte @Nullable [] name) {
        this.tiers = tiers;
        this.clientId = clientId;
        this.name = name;
    }

    /** Returns these rules followed by others, with the others' placeholder values. */
    public RuleSet then(RuleSet others) {
        return new RuleSet(
                Stream.of(tiers, others.tiers).flatMap(Stream::of).toArray(Tier[]::new), others.clientId, others.name);
    }

    /** Fills in the placeholders. Each matches one whole level, so a value with a slash or wildcard matches nothing. */
    public RuleSet about(String clientId, @Nullable String name) {
        return new RuleSet(tiers, level(clientId), name == null ? null : level(name));
    }

    /** Fills in the placeholders so that neither {@link #then} nor {@link #about} changes them. */
    public RuleSet alwaysAbout(String clientId, @Nullable String name) {
        RuleSet values = NONE.about(clientId, name);
        return new RuleSet(Stream.of(tiers).map(tier -> new Tier(tier, values)).toArray(Tier[]::new), null, null);
    }

    private long match(FilterSet filters, Tier tier, Topic topic) {
        RuleSet values = tier.values != null ? tier.values : this;
        return filters.match(topic, values.clientId, values.name);
    }

    private static byte @Nullable [] level(String value) {
        return value.isEmpty() || value.indexOf('+') >= 0 || value.indexOf('#') >= 0 ? null : value.getBytes(UTF_8);
    }

    /** Tells whether all of some actions are allowed on a topic or, for subscribing, on a filter. */
    public boolean allows(int actionBits, String topicOrFilter) {
        return (allowedBits(actionBits, Topic.ofFilter(topicOrFilter), topicOrFilter) & actionBits) == actionBits;
    }

    /** Returns which of some actions' bits are allowed on a topic that it has already split. */
    public int allowedBits(int actionBits, Topic topic, @Nullable String exactFilter) {
        int allowed = 0;
        for (int i = 0, undecided = actionBits; i < tiers.length && undecided != 0; i++) {
            long bits = tiers[i].everywhere | match(tiers[i].filters, tiers[i], topic);
            if (exactFilter != null) {
                bits |= tiers[i].exactFilters.getOrDefault(exactFilter, 0L);
            }
            undecided &= ~(int) (bits >>> DENY_SHIFT);
            allowed |= undecided & (int) bits;
            undecided &= ~allowed;
        }
        return allowed;
    }

    /** Tells whether any rule allows an action, or denies it by a filter. */
    public boolean hasRuleFor(int actionBit, Topic topic, @Nullable String exactFilter) {
        for (Tier tier : tiers) {
            long bits = match(tier.filters, tier, topic)
                    | (exactFilter == null ? 0 : tier.exactFilters.getOrDefault(exactFilter, 0L));
            if (((bits | bits >>> DENY_SHIFT | tier.everywhere) & actionBit) != 0) {
                return true;
            }
            if ((tier.everywhere >>> DENY_SHIFT & actionBit) != 0) {
                break;
            }
        }
        return false;
    }

    /** Tells whether a denial names the topic by a filter, as opposed to denying everywhere. */
    public boolean singleOut(int actionBits, Topic topic) {
        return Stream.of(tiers).anyMatch(tier -> (match(tier.filters, tier, topic) >>> DENY_SHIFT & actionBits) != 0);
    }

    /** Says why some actions' bits are not allowed on a topic. */
    public String explainRefusal(int actionBits, Topic topic) {
        for (Tier tier : tiers) {
            for (Rule rule : tier.rules) {
                if ((rule.bits >>> DENY_SHIFT & actionBits) != 0
                        && match(FilterSet.of(rule.filter), tier, topic) != 0) {
                    return "denied by " + rule.source;
                }
            }
            if ((tier.everywhere >>> DENY_SHIFT & actionBits) != 0) {
                break;
            }
        }
        return "no access rule allows it";
    }

    /** Writes what decides about topics, which leaves out the rules for exact filters. */
    public void write(Writer out) {
        out.varint(tiers.length);
        for (Tier tier : tiers) {
            out.i64(tier.everywhere)
                    .list(
                            tier.values == null ? tier.rules : tier.values.filledIn(tier.rules),
                            rule -> out.i64(rule.bits).string(rule.filter).block(rule.source.getBytes(UTF_8)));
        }
        Stream.of(clientId, name).forEach(level -> out.block(Objects.requireNonNullElse(level, Bytes.NONE)));
    }

    private List<Rule> filledIn(List<Rule> rules) {
        var values = new HashMap<String, String>();
        Optional.ofNullable(clientId).ifPresent(level -> values.put(FilterSet.CLIENT_ID, new String(level, UTF_8)));
        Optional.ofNullable(name).ifPresent(level -> values.put(FilterSet.NAME, new String(level, UTF_8)));
        return rules.stream()
                .map(rule -> new Rule(
                        rule.bits,
                        Stream.of(rule.filter.split("/", -1))
                                .map(level -> values.getOrDefault(level, level))
                                .collect(Collectors.joining("/")),
                        rule.source))
                .toList();
    }

    public static RuleSet read(Reader in) {
        List<Tier> tiers = in.list(() -> {
            var tier = new Tier();
            tier.everywhere = in.i64();
            in.list(() -> new Rule(in.i64(), in.text(), new String(in.block(), UTF_8)))
                    .forEach(tier::add);
            return tier;
        });
        return new RuleSet(
                tiers.toArray(Tier[]::new), level(new String(in.block(), UTF_8)), level(new String(in.block(), UTF_8)));
    }

    /** Collects rules in order. Filters must be valid. */
    public static final class Builder {
        private final List<Tier> tiers = new ArrayList<>();
        private boolean mayDeny;

        /** Adds a rule for what a filter matches. A trace names a denial by its source. */
        public void add(boolean allow, int actionBits, String filter, String source) {
            tier(allow).add(new Rule(bits(actionBits, allow), filter, source));
        }

        public void addExact(boolean allow, int actionBits, String filter) {
            tier(allow).exactFilters.merge(filter, bits(actionBits, allow), (first, second) -> first | second);
        }

        public void addEverywhere(boolean allow, int actionBits) {
            tier(allow).everywhere |= bits(actionBits, allow);
        }

        private static long bits(int actionBits, boolean allow) {
            return (long) actionBits << (allow ? 0 : DENY_SHIFT);
        }

        private Tier tier(boolean allow) {
            if (tiers.isEmpty() || !(allow || mayDeny)) {
                tiers.add(new Tier());
            }
            mayDeny = !allow;
            return tiers.getLast();
        }

        public RuleSet build() {
            var rules = new RuleSet(tiers.toArray(Tier[]::new), null, null);
            tiers.clear();
            return rules;
        }
    }
}
