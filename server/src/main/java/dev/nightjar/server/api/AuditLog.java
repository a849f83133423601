package dev.nightjar.server.api;

import dev.nightjar.server.http.Call;
import dev.nightjar.server.util.Logging;
import dev.nightjar.util.Text;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each change with the key that made it. */
final class AuditLog {
    private static final Logger LOG = LoggerFactory.getLogger(Logging.AUDIT);

    private AuditLog() {}

    /** The text must have names in quotes, and no secret. */
    static void changed(Call call, String what) {
        LOG.info("The API key {} {}", Text.quote(call.key().name()), what);
    }
}
