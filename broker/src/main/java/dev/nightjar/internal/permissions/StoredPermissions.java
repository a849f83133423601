package dev.nightjar.internal.permissions;

import dev.nightjar.access.Policy;
import dev.nightjar.access.Rules;
import dev.nightjar.api.Client;
import dev.nightjar.internal.registry.RegistryMirror;
import dev.nightjar.internal.registry.RuleList;
import dev.nightjar.internal.registry.StoredAccess;
import dev.nightjar.internal.registry.StoredUser;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the user database lets one client do: the rules for its client id, then for its user, then for all. */
public final class StoredPermissions {
    private static final String ATTRIBUTE = "client_attrs.";

    private final RegistryMirror mirror;
    private final Map<String, String> attributes;
    private final @Nullable String commonName;
    private StoredAccess access;
    private RuleList commonRules;

    /** The attributes and the certificate's common name fill placeholders. */
    public StoredPermissions(
            RegistryMirror mirror, StoredAccess access, Map<String, String> attributes, @Nullable String commonName) {
        this.mirror = mirror;
        this.access = access;
        this.attributes = attributes;
        this.commonName = commonName;
        commonRules = mirror.commonRules();
    }

    void setAccess(StoredAccess changed) {
        access = changed;
    }

    /** Takes the current rules for all, and tells whether they have changed. */
    @SuppressWarnings("ReferenceEquality") // Each change makes a new list.
    boolean updateCommonRules() {
        RuleList before = commonRules;
        commonRules = mirror.commonRules();
        return commonRules != before;
    }

    /** Tells whether the rules can be known from the client's names, while it is offline. */
    public boolean needsOnlyNames() {
        return lists().allMatch(RuleList::needsOnlyNames);
    }

    private Stream<RuleList> lists() {
        return Stream.of(RuleList.of(access.clientRules()), RuleList.of(access.userRules()), commonRules);
    }

    public Rules rulesFor(Client client, @Nullable Policy policy) {
        StoredUser user = access.user();
        if (user != null && user.superuser()) {
            return Rules.ALL;
        }
        Rules stored = lists().map(list -> list.forClient(placeholder -> valueOf(placeholder, client)))
                .reduce(Rules.NONE, Rules::then);
        // Without the first case, a user could escape its rules by sending no credentials.
        boolean isConfined = client.identity() == null || user != null || access.userRules() != null;
        Rules otherwise = isConfined ? Rules.NONE : Rules.ALL;
        return policy == null ? stored.then(otherwise) : policy.rulesFor(client, stored, otherwise);
    }

    private @Nullable String valueOf(String placeholder, Client client) {
        return switch (placeholder) {
            case "clientid" -> client.id();
            case "username" -> client.identity();
            case "cert_common_name" -> commonName;
            default -> attributes.get(placeholder.substring(ATTRIBUTE.length()));
        };
    }
}
