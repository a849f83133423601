package dev.nightjar.internal.connection;

import dev.nightjar.api.LoginFailure;
import dev.nightjar.api.PasswordHash;
import dev.nightjar.api.UserDatabase;
import dev.nightjar.api.Verdict;
import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.registry.StoredAccess;
import dev.nightjar.mqtt.codec.Bytes;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads the user database for logins, on the workers that judge them. */
final class UserLookups {
    private static final long PATIENCE_SECONDS = 30;

    /** Stands for the database on a listener that does not have it. */
    static final UserDatabase NONE = new UserDatabase() {
        @Override
        public Optional<PasswordHash> hashOf(String user) {
            return Optional.empty();
        }

        @Override
        public Verdict verify(@Nullable String user, byte @Nullable [] password) {
            return Verdict.deny(user == null ? LoginFailure.NO_CREDENTIALS : LoginFailure.UNKNOWN_USER);
        }
    };

    private final CommitLog log;

    /** The hash that was last checked. The check of an unknown user takes as long as that one's. */
    private volatile @Nullable PasswordHash decoy;

    UserLookups(CommitLog log) {
        this.log = log;
    }

    /** Begins a login. The function gives the id that the client has under an identity. */
    Lookup begin(Function<@Nullable String, String> clientIds) {
        return new Lookup(clientIds);
    }

    /** One login's reads. The password and the rules come from the same read, so that no change can fall between them. */
    final class Lookup implements UserDatabase {
        private final Function<@Nullable String, String> clientIds;
        private @Nullable String lastIdentity;
        private @Nullable StoredAccess lastAccess;

        private Lookup(Function<@Nullable String, String> clientIds) {
            this.clientIds = clientIds;
        }

        /** Blocks, unless the last call was for the same identity. Throws {@link RefusedException} while the state cannot be read. */
        synchronized StoredAccess accessOf(@Nullable String identity) {
            if (lastAccess == null || !Objects.equals(identity, lastIdentity)) {
                String clientId = clientIds.apply(identity);
                try {
                    lastAccess = log.inspect(view -> view.accessOf(identity, clientId))
                            .get(PATIENCE_SECONDS, TimeUnit.SECONDS);
                } catch (ExecutionException | TimeoutException e) {
                    throw CommitLog.unavailable();
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                    throw CommitLog.unavailable();
                }
                lastIdentity = identity;
            }
            return lastAccess;
        }

        @Override
        public Optional<PasswordHash> hashOf(String user) {
            return Optional.ofNullable(accessOf(user).user()).map(stored -> PasswordHash.parse(stored.hash()));
        }

        @Override
        public Verdict verify(@Nullable String user, byte @Nullable [] password) throws InterruptedException {
            if (user == null || user.isEmpty()) {
                return Verdict.deny(LoginFailure.NO_CREDENTIALS);
            }

            Optional<PasswordHash> hash = hashOf(user);
            PasswordHash checked = hash.or(() -> Optional.ofNullable(decoy)).orElseGet(() -> PasswordHash.of(""));
            decoy = checked;
            if (hash.isEmpty()) {
                checked.imitateCheck();
                return Verdict.deny(LoginFailure.UNKNOWN_USER);
            }
            return checked.matches(Objects.requireNonNullElse(password, Bytes.NONE)) && password != null
                    ? Verdict.allowAs(user)
                    : Verdict.deny(LoginFailure.WRONG_PASSWORD);
        }
    }
}
