package dev.nightjar.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.util.Text;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "users",
        description = "Manage the user database and its access rules, on a running broker.",
        subcommands = {UserRulesCommand.class, UserImportCommand.class})
final class UsersCommand {

    private static final String USERS = UserImportCommand.AUTHENTICATOR + "users";
    private static final int PAGE = 10_000;

    @Command(name = "list", description = "List the users.", mixinStandardHelpOptions = true)
    void list(@Mixin ApiFlags api) {
        boolean more = true;
        for (int page = 1; more; page++) {
            JsonNode answer = api.call(USERS + "?limit=" + PAGE + "&page=" + page, null);
            for (JsonNode user : answer.get("data")) {
                String name = user.get("user_id").asText();
                System.out.println(name.replaceAll("\\p{Cc}", "?")
                        + (user.get("is_superuser").asBoolean() ? " (superuser)" : ""));
            }
            more = answer.at("/meta/hasnext").asBoolean();
        }
    }

    @Command(
            name = "add",
            description = "Add a user. Its password is asked for, or read from standard input.",
            mixinStandardHelpOptions = true)
    void add(
            @Parameters(paramLabel = "USER") String user,
            @Option(names = "--superuser", description = "Exempt the user from all access rules.") boolean superuser,
            @Mixin ApiFlags api) {
        api.call(USERS, Map.of("user_id", user, "password", PasswordPrompt.read(), "is_superuser", superuser));
        System.out.println("Added " + user);
    }

    @Command(
            name = "passwd",
            description = "Change a user's password, which disconnects its clients.",
            mixinStandardHelpOptions = true)
    void passwd(@Parameters(paramLabel = "USER") String user, @Mixin ApiFlags api) {
        api.call("PUT", USERS + "/" + Text.percentEncode(user), Map.of("password", PasswordPrompt.read()));
        System.out.println("Changed the password of " + user);
    }

    @Command(
            name = "superuser",
            description = "Set whether a user is exempt from all access rules.",
            mixinStandardHelpOptions = true)
    void superuser(
            @Parameters(paramLabel = "USER") String user,
            @Parameters(paramLabel = "true|false") boolean exempt,
            @Mixin ApiFlags api) {
        api.call("PUT", USERS + "/" + Text.percentEncode(user), Map.of("is_superuser", exempt));
        System.out.println(user + (exempt ? " is a superuser" : " is no superuser"));
    }

    @Command(name = "delete", description = "Delete a user, and end its sessions.", mixinStandardHelpOptions = true)
    void delete(@Parameters(paramLabel = "USER") String user, @Mixin ApiFlags api) {
        api.call("DELETE", USERS + "/" + Text.percentEncode(user), null);
        System.out.println("Deleted " + user);
    }
}
