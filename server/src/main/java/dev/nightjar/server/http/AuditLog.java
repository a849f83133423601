package dev.nightjar.server.http;

import dev.nightjar.api.RefusedException;
import dev.nightjar.server.util.Logging;
import dev.nightjar.util.Text;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each change with the key that made it. */
public final class AuditLog {
    private static final Logger LOG = LoggerFactory.getLogger(Logging.AUDIT);

    private AuditLog() {}

    /** The text must have names in quotes, and no secret. */
    public static void changed(Call call, String what) {
        LOG.info("The API key {} {}", Text.quote(call.key().name()), what);
    }

    /** Runs an administrator's operation, and logs it if the broker cannot tell whether it took effect. */
    static Reply run(Call call, Function<Call, Reply> handler) {
        try {
            return handler.apply(call);
        } catch (RefusedException e) {
            changed(call, "sent " + call.describe() + ", which may or may not have taken effect: " + e.getMessage());
            throw e;
        }
    }
}
