package dev.nightjar.server.identity;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.nightjar.access.Action;
import dev.nightjar.access.Rules;
import dev.nightjar.mqtt.TopicFilter;
import dev.nightjar.server.util.TextFile;
import dev.nightjar.util.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A Mosquitto ACL file. As in Mosquitto 2.1, the user's rules precede the patterns, and denials precede grants. */
public final class AclFile {
    private static final Map<String, Action> GRANTS =
            Map.of("read", Action.READ, "write", Action.PUBLISH, "readwrite", Action.ALL);
    private static final String DENY = "deny";
    private static final List<String> KEYWORDS = List.of("user", "topic", "pattern");

    /** A line with a rule. In the filter, placeholders have the form that {@link Rules} takes. */
    record Rule(TextFile.Line line, String access, String filter) {
        boolean denies() {
            return access.equals(DENY);
        }
    }

    /** The rules of a file, each list with its denials first. */
    record Contents(List<Rule> anonymous, Map<String, List<Rule>> byUser, List<Rule> patterns) {}

    private final Map<String, Rules> byUser = new HashMap<>();
    private final Rules anonymous;
    private final Rules patterns;

    public AclFile(Path file) {
        Contents contents = read(file);
        anonymous = compile(contents.anonymous);
        patterns = compile(contents.patterns);
        contents.byUser.forEach((user, rules) -> byUser.put(user, compile(rules)));
    }

    static Contents read(Path file) {
        var anonymousRules = new ArrayList<Rule>();
        var patternRules = new ArrayList<Rule>();
        var userRules = new HashMap<String, List<Rule>>();
        List<Rule> current = anonymousRules;
        for (TextFile.Line line : TextFile.lines(file)) {
            List<String> words = line.words(2);
            if (!KEYWORDS.contains(words.getFirst())) {
                throw line.error("a line must begin with user, topic or pattern, not " + Text.quote(words.getFirst()));
            }
            if (words.size() < 2) {
                throw line.error("nothing follows \"" + words.getFirst() + "\"");
            }
            switch (words.getFirst()) {
                case "user" -> current = userRules.computeIfAbsent(words.get(1), _ -> new ArrayList<>());
                case "topic" -> current.add(rule(line, false));
                default -> patternRules.add(rule(line, true));
            }
        }
        Stream.concat(Stream.of(anonymousRules, patternRules), userRules.values().stream())
                .forEach(rules -> rules.sort(Comparator.comparing(rule -> !rule.denies())));
        return new Contents(anonymousRules, userRules, patternRules);
    }

    private static Rule rule(TextFile.Line line, boolean pattern) {
        List<String> words = line.words(3);
        String access = words.size() == 2 ? "readwrite" : words.get(1);
        if (!access.equals(DENY) && !GRANTS.containsKey(access)) {
            throw line.error("the access must be read, write, readwrite or deny, not " + Text.quote(access));
        }
        try {
            TopicFilter filter = TopicFilter.of(words.getLast());
            Stream<String> levels = Stream.of(filter.toString().split("/", -1));
            Map<String, String> placeholders = pattern ? Map.of("%c", Rules.CLIENT_ID, "%u", Rules.NAME) : Map.of();
            return new Rule(
                    line,
                    access,
                    levels.map(it -> placeholders.getOrDefault(it, it)).collect(joining("/")));
        } catch (IllegalArgumentException e) {
            throw line.error(String.valueOf(e.getMessage()));
        }
    }

    private static Rules compile(List<Rule> rules) {
        Rules.Builder builder = Rules.builder();
        for (Rule rule : rules) {
            try {
                if (rule.denies()) {
                    builder.deny(
                            Action.ALL,
                            rule.filter,
                            rule.line.file().getFileName() + " line " + rule.line.number() + ": " + rule.line.text());
                } else {
                    builder.allow(requireNonNull(GRANTS.get(rule.access)), rule.filter);
                }
            } catch (IllegalArgumentException e) {
                throw rule.line.error(String.valueOf(e.getMessage()));
            }
        }
        return builder.build();
    }

    Rules rulesFor(String clientId, @Nullable String name) {
        String user = name == null || name.isEmpty() ? null : name;
        Rules own = user == null ? anonymous : byUser.getOrDefault(user, Rules.NONE);
        boolean hasWildcards = hasWildcard(clientId) || (user != null && hasWildcard(user));
        return hasWildcards ? own : own.then(patterns.about(clientId, user));
    }

    private static boolean hasWildcard(String name) {
        return name.contains("+") || name.contains("#");
    }
}
