package dev.nightjar.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.access.AccessRule;
import dev.nightjar.api.NightjarException;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.identity.DynamicSecurityFile;
import dev.nightjar.server.identity.ImportedAccess;
import dev.nightjar.server.identity.MosquittoFiles;
import dev.nightjar.server.identity.RuleFields;
import dev.nightjar.server.util.TextFile;
import dev.nightjar.util.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "import",
        description =
                "Import users and rules from Mosquitto's files, or users from EMQX's. Users and rules with the same names are replaced.",
        mixinStandardHelpOptions = true,
        sortOptions = false)
final class UserImportCommand implements Runnable {
    static final String AUTHENTICATOR = "authentication/password_based:built_in_database/";

    private static final String IMPORT = AUTHENTICATOR + "import_users";

    /** Keeps each request below the smallest limit that a broker has for a body. */
    private static final int REQUEST_BYTES = 900 << 10;

    enum WithoutAcl {
        ALLOW,
        DENY
    }

    @Option(names = "--password-file", paramLabel = "FILE", description = "Mosquitto's password file.")
    @Nullable
    Path passwordFile;

    @Option(names = "--acl-file", paramLabel = "FILE", description = "Mosquitto's ACL file.")
    @Nullable
    Path aclFile;

    @Option(
            names = "--without-acl",
            paramLabel = "allow|deny",
            description =
                    "For a password file alone: allow its users everything, as Mosquitto does, or store no rules.")
    @Nullable
    WithoutAcl withoutAcl;

    @Option(
            names = "--dynamic-security",
            paramLabel = "FILE",
            description = "The JSON file of Mosquitto's dynamic-security plugin.")
    @Nullable
    Path dynamicSecurity;

    @Option(names = "--csv", paramLabel = "FILE", description = "Users in EMQX's CSV form, with a header.")
    @Nullable
    Path csv;

    @Mixin
    ApiFlags api = new ApiFlags();

    @Override
    public void run() {
        boolean hasFiles = passwordFile != null || aclFile != null;
        if (Stream.of(hasFiles, dynamicSecurity != null, csv != null)
                        .filter(given -> given)
                        .count()
                != 1) {
            throw new IllegalArgumentException("give --password-file and --acl-file, or --dynamic-security, or --csv");
        }
        if ((withoutAcl != null) != (hasFiles && aclFile == null)) {
            throw new IllegalArgumentException(
                    "a password file needs either --acl-file, or --without-acl allow or deny");
        }
        if (csv != null) {
            System.out.println("Imported "
                    + api.send("POST", IMPORT, "text/csv", TextFile.read(csv).getBytes(UTF_8))
                            .get("total") + " users");
        } else {
            store(read());
        }
    }

    private ImportedAccess read() {
        if (dynamicSecurity != null) {
            return DynamicSecurityFile.read(dynamicSecurity);
        }
        List<AccessRule> everything = List.of(AccessRule.allow(AccessRule.Operation.ALL, AccessRule.EVERY_TOPIC));
        return aclFile != null
                ? MosquittoFiles.read(passwordFile, aclFile)
                : MosquittoFiles.readUsers(
                        requireNonNull(passwordFile), withoutAcl == WithoutAcl.ALLOW ? everything : List.of());
    }

    /** The order is such that an interrupted import grants no more than the whole would. */
    private void store(ImportedAccess imported) {
        String forAll = UserRulesCommand.RULES + "all";
        JsonNode wanted = Json.tree(Map.of("rules", RuleFields.write(imported.rulesForAll())));
        JsonNode existing = api.call(forAll, null);
        boolean hasRulesForAll = aclFile != null;
        if (hasRulesForAll && !existing.get("rules").isEmpty() && !existing.equals(wanted)) {
            throw new NightjarException(
                    "the broker has other rules for all clients, which would change the decisions; delete them with 'nightjar users rules --all --delete'");
        }
        postInParts(
                UserRulesCommand.RULES + "users",
                imported.rulesByUser(),
                (name, rules) -> Map.of("username", name, "rules", RuleFields.write(rules)));
        if (hasRulesForAll) {
            api.call(forAll, wanted);
        }
        postInParts(
                IMPORT,
                imported.users(),
                (user, hash) -> Map.of(
                        "user_id",
                        user.name(),
                        "password_hash",
                        hash.text(),
                        "clientid",
                        Objects.requireNonNullElse(user.clientId(), "")));
        System.out.println(
                "Imported " + imported.users().size() + " users" + (withoutAcl == null ? " and the rules" : ""));
        imported.skipped()
                .forEach(name ->
                        System.out.println("Left out " + Text.quote(name) + ", which is disabled or has no password"));
    }

    private <K, V> void postInParts(String path, Map<K, V> entries, BiFunction<K, V, Object> toJson) {
        for (Iterator<Map.Entry<K, V>> rest = entries.entrySet().iterator(); rest.hasNext(); ) {
            var part = new ArrayList<Object>();
            for (long bytes = 0; bytes < REQUEST_BYTES && rest.hasNext(); bytes += Json.bytes(part.getLast()).length) {
                Map.Entry<K, V> next = rest.next();
                part.add(toJson.apply(next.getKey(), next.getValue()));
            }
            api.call(path, part);
        }
    }
}
