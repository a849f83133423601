package dev.nightjar.internal.registry;

import static java.util.Objects.requireNonNull;

import dev.nightjar.access.AccessRule;
import dev.nightjar.access.Rules;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The stored access rules of one user, of one client id, or of all clients. Any thread may use it. */
public final class RuleList {
    public static final int LONGEST_TOPIC = 1000;
    public static final RuleList EMPTY = new RuleList(List.of());

    private static final int EITHER_RETAIN = 2;

    /** Shared rules are not checked again with their values, so those must not make a filter too long. */
    private static final int LONGEST_SHARED_VALUE = 200;

    private final List<AccessRule> rules;
    private final boolean isShareable;
    private volatile @Nullable Rules shared;

    public RuleList(List<AccessRule> rules) {
        this.rules = List.copyOf(rules);
        isShareable = rules.stream().allMatch(Rules::isFilledByAbout);
    }

    public static RuleList of(byte @Nullable [] stored) {
        if (stored == null) {
            return EMPTY;
        }
        var in = Reader.of(stored);
        return new RuleList(in.list(() -> new AccessRule(
                in.flag(), AccessRule.Operation.valueOf(in.text()), in.text(), in.list(in::u8), retain(in.u8()))));
    }

    private static @Nullable Boolean retain(int stored) {
        return stored == EITHER_RETAIN ? null : stored == 1;
    }

    public byte[] toBytes() {
        var out = new Writer();
        return out.list(rules, rule -> {
                    Boolean retain = rule.retain();
                    out.flag(rule.allow())
                            .string(rule.operation().name())
                            .string(rule.topic())
                            .list(rule.qos(), out::u8);
                    out.u8(retain == null ? EITHER_RETAIN : retain ? 1 : 0);
                })
                .toBytes();
    }

    public List<AccessRule> rules() {
        return rules;
    }

    /** Tells whether the client id and the user name are all that its placeholders need. */
    public boolean needsOnlyNames() {
        return rules.stream()
                .flatMap(rule -> rule.placeholders().stream())
                .allMatch(List.of("clientid", "username")::contains);
    }

    /** Returns the rules for one client. Most clients share one copy, since a fleet's would otherwise fill the heap. */
    public Rules forClient(Function<String, @Nullable String> values) {
        String clientId = values.apply("clientid");
        String name = values.apply("username");
        if (rules.isEmpty()) {
            return Rules.NONE;
        }
        if (!isShareable || !canFillSharedRules(clientId) || !canFillSharedRules(name)) {
            return build((builder, rule) -> builder.add(rule, values));
        }
        Rules known = shared;
        if (known == null) {
            known = build(Rules.Builder::add);
            shared = known;
        }
        return known.alwaysAbout(requireNonNull(clientId), name);
    }

    private static boolean canFillSharedRules(@Nullable String value) {
        return value != null && value.length() <= LONGEST_SHARED_VALUE && Rules.isUsable(value);
    }

    private Rules build(BiConsumer<Rules.Builder, AccessRule> add) {
        Rules.Builder builder = Rules.builder();
        rules.forEach(rule -> add.accept(builder, rule));
        return builder.build();
    }
}
