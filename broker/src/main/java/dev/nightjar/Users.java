package dev.nightjar;

import dev.nightjar.admin.User;
import dev.nightjar.api.PasswordHash;
import dev.nightjar.internal.registry.RegistryChange;
import dev.nightjar.internal.registry.StoredUser;
import dev.nightjar.internal.registry.Table;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The users of the built-in database, who can log in on listeners with {@link Listener#userDatabase()}. Every method blocks, and a
 * change holds on all nodes when it returns. A name that is not valid throws {@link IllegalArgumentException}.
 */
public final class Users {
    /** Nightjar gives the first two to clients that have no name, and a URL cannot hold the others. */
    private static final Set<String> RESERVED = Set.of(StoredRules.ANONYMOUS, "(unnamed)", ".", "..");

    private final RegistryClient registry;

    Users(RegistryClient registry) {
        this.registry = registry;
    }

    /** Adds a user, unless there is one with its name. */
    public boolean add(User user, PasswordHash password) {
        return registry.change(put(user, password.text()).onlyIf(RegistryChange.Condition.ABSENT));
    }

    /**
     * Adds or replaces many users, and returns how many of them existed. If one is not valid, none is stored. They are stored in
     * batches, so the call should be repeated if it fails otherwise.
     */
    public long putAll(Map<User, PasswordHash> users) {
        users.keySet().forEach(Users::check);
        return registry.changeAll(users.entrySet().stream()
                .map(entry -> put(entry.getKey(), entry.getValue().text())));
    }

    /** Changes a user, if it exists. With null the password stays. A new password or client id disconnects the user's clients. */
    public Optional<User> update(String name, UnaryOperator<User> change, @Nullable PasswordHash password) {
        while (true) {
            byte[] stored = registry.get(Table.USERS, name).orElse(null);
            if (stored == null) {
                return Optional.empty();
            }
            User wanted = change.apply(describe(name, stored));
            var user = new User(name, wanted.superuser(), wanted.clientId());
            String hash =
                    password != null ? password.text() : StoredUser.of(stored).hash();
            if (registry.change(put(user, hash).onlyIfStill(stored))) {
                return Optional.of(user);
            }
        }
    }

    /** Deletes a user, and ends the sessions that have its name as their identity. Its rules stay. Tells whether it existed. */
    public boolean delete(String name) {
        return registry.remove(Table.USERS, name);
    }

    /** Finds a user. */
    public Optional<User> find(String name) {
        return registry.get(Table.USERS, name).map(stored -> describe(name, stored));
    }

    /** Tells whether a user exists and has a password. */
    public boolean hasPassword(String name, byte[] password) throws InterruptedException {
        Optional<byte[]> stored = registry.get(Table.USERS, name);
        return stored.isPresent()
                && PasswordHash.parse(StoredUser.of(stored.get()).hash()).matches(password);
    }

    /** Lists the users in the order of their names. */
    public Stream<User> list() {
        return registry.list(Table.USERS, Users::describe);
    }

    /** Returns the number of users. */
    public long count() {
        return registry.size(Table.USERS);
    }

    private static User describe(String name, byte[] bytes) {
        var stored = StoredUser.of(bytes);
        return new User(name, stored.superuser(), stored.clientId());
    }

    /** Returns a user, or throws {@link IllegalArgumentException} if it could not be stored. */
    public static User check(User user) {
        if (RESERVED.contains(RegistryClient.checkName("a user name", user.name()))) {
            throw new IllegalArgumentException("the user name " + user.name() + " is reserved");
        }
        if (user.clientId() != null) {
            RegistryClient.checkName("a client id", user.clientId());
        }
        return user;
    }

    private static RegistryChange put(User user, String hash) {
        return RegistryChange.put(
                Table.USERS, check(user).name(), new StoredUser(hash, user.superuser(), user.clientId()).toBytes());
    }
}
