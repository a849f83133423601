package dev.nightjar.connectors;

import dev.nightjar.api.Feed;
import dev.nightjar.api.Message;
import dev.nightjar.api.UserProperty;
import dev.nightjar.util.Text;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** An extension attribute that a route adds to its events, from a template with Azure Event Grid's placeholders. */
public final class Enrichment {

    private static final int MAX_VALUE = 128;
    private static final Set<String> RESERVED =
            Set.of("specversion", "id", "time", "type", "source", "subject", "datacontenttype", "dataschema", "data");
    private static final String QUOTED = "\\['((?:[^'\\\\]|\\\\.)*)'\\]";
    private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{([^}\\[]*(?:" + QUOTED + ")?)}");
    private static final Pattern LOOKUP =
            Pattern.compile("(client\\.attributes|mqtt\\.message\\.userProperties)(?:\\.([^\\[]+)|" + QUOTED + ")");

    private final String name;
    private final List<Function<Feed.Entry, Object>> parts = new ArrayList<>();

    /** Parses a template. Throws {@link IllegalArgumentException} if the name or the template is not valid. */
    public Enrichment(String name, String template) {
        this.name = name;
        if (!name.matches("[a-z0-9]{1,20}") || RESERVED.contains(name)) {
            throw new IllegalArgumentException(Text.quote(name)
                    + " must be up to 20 lower-case letters or digits, and no attribute of CloudEvents itself");
        }
        if (template.length() > MAX_VALUE) {
            throw new IllegalArgumentException(name + " has more than " + MAX_VALUE + " characters");
        }
        int at = 0;
        for (var found = PLACEHOLDER.matcher(template); found.find(); at = found.end()) {
            addText(template.substring(at, found.start()));
            parts.add(placeholder(found.group(1)));
        }
        addText(template.substring(at));
    }

    private void addText(String text) {
        if (text.contains("${")) {
            throw new IllegalArgumentException(name + " has a placeholder that is not closed");
        }
        if (!text.isEmpty()) {
            parts.add(entry -> text);
        }
    }

    private static Function<Feed.Entry, Object> placeholder(String path) {
        return switch (path) {
            case "client.authenticationName" -> Enrichment::authenticationName;
            case "mqtt.message.topicName" -> entry -> entry.message().topic();
            case "mqtt.message.responseTopic" ->
                entry -> entry.message().responseTopic().orElse("");
            case "mqtt.message.correlationData" ->
                entry -> entry.message()
                        .correlationData()
                        .map(Base64.getEncoder()::encodeToString)
                        .orElse("");
            case "mqtt.message.pfi" -> entry -> entry.message().utf8() ? 1 : 0;
            default -> lookup(path);
        };
    }

    private static Function<Feed.Entry, Object> lookup(String path) {
        var found = LOOKUP.matcher(path);
        if (!found.matches()) {
            throw new IllegalArgumentException("there is no placeholder " + Text.quote(path));
        }
        String key = found.group(2) != null ? found.group(2) : found.group(3).replaceAll("\\\\(.)", "$1");
        return path.startsWith("client")
                ? entry -> entry.attributes().getOrDefault(key, "")
                : entry -> userProperty(entry.message(), key);
    }

    /** Returns a user property's values, joined by commas. */
    static String userProperty(Message message, String name) {
        return message.userProperties().stream()
                .filter(property -> property.name().equals(name))
                .map(UserProperty::value)
                .collect(Collectors.joining(","));
    }

    /** An anonymous client is identified by its client id. */
    static String authenticationName(Feed.Entry entry) {
        return Objects.requireNonNullElse(entry.identity(), entry.clientId());
    }

    String name() {
        return name;
    }

    /** Returns the value for an entry: text, or an integer if the template is a single numeric placeholder. */
    public Object valueFor(Feed.Entry entry) {
        return parts.size() == 1
                ? parts.getFirst().apply(entry)
                : parts.stream().map(part -> part.apply(entry).toString()).collect(Collectors.joining());
    }
}
