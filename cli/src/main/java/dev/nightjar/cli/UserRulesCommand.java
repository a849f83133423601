package dev.nightjar.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.util.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "rules",
        description = "Show, replace or delete the access rules of a user, of a client id or of all clients.",
        mixinStandardHelpOptions = true)
final class UserRulesCommand implements Runnable {
    static final String RULES = "authorization/sources/built_in_database/rules/";

    static final class Owner {
        @Option(names = "--user", paramLabel = "USER", description = "The rules of a user.")
        @Nullable
        String user;

        @Option(names = "--client", paramLabel = "ID", description = "The rules of a client id.")
        @Nullable
        String clientId;

        @Option(names = "--all", description = "The rules for all clients.")
        boolean all;
    }

    @ArgGroup(multiplicity = "1")
    Owner owner = new Owner();

    @Parameters(
            paramLabel = "RULE",
            description = "The new rules in order, each as 'allow|deny publish|subscribe|all TOPIC'.")
    List<String> rules = new ArrayList<>();

    @Option(names = "--delete", description = "Delete the rules.")
    boolean delete;

    @Mixin
    ApiFlags api = new ApiFlags();

    @Override
    public void run() {
        String path = RULES
                + (owner.user != null
                        ? "users/" + Text.percentEncode(owner.user)
                        : owner.clientId != null ? "clients/" + Text.percentEncode(owner.clientId) : "all");
        if (delete && !rules.isEmpty()) {
            throw new IllegalArgumentException("give either rules or --delete");
        }
        if (delete) {
            api.call("DELETE", path, null);
            System.out.println("Deleted the rules");
        } else if (rules.isEmpty()) {
            api.call(path, null).get("rules").forEach(rule -> System.out.println(toLine(rule)));
        } else {
            api.call(
                    owner.all ? "POST" : "PUT",
                    path,
                    Map.of("rules", rules.stream().map(UserRulesCommand::toJson).toList()));
            System.out.println("Replaced the rules");
        }
    }

    private static Map<String, String> toJson(String rule) {
        String[] words = rule.strip().split("\\s+", 3);
        if (words.length < 3) {
            throw new IllegalArgumentException(
                    "a rule must be one argument, such as 'allow publish sensors/#', not " + Text.quote(rule));
        }
        return Map.of("permission", words[0], "action", words[1], "topic", words[2]);
    }

    private static String toLine(JsonNode rule) {
        return rule.get("permission").asText() + " " + rule.get("action").asText() + " "
                + rule.get("topic").asText().replaceAll("\\p{Cc}", "?")
                + (rule.has("qos") ? " (qos " + rule.get("qos") + ")" : "")
                + (rule.has("retain") ? " (retain " + rule.get("retain") + ")" : "");
    }
}
