package dev.nightjar.server.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.AsyncAppender;
import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.LayoutBase;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import ch.qos.logback.core.spi.ContextAwareBase;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs to standard error. It is set up in code because parsing a configuration would slow every start. */
public final class Logging extends ContextAwareBase implements Configurator {
    private static final DateTimeFormatter TIME =
            new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);
    private static final int WAITING_LINES = 8192;

    /** Ratis logs a stack trace for each call to a node that is down. The cluster module logs what matters itself. */
    private static final String RATIS = "org.apache.ratis";

    /** Administrators' changes are logged under this name, whatever the level is set to. */
    public static final String AUDIT = "dev.nightjar.audit";

    @Override
    public ExecutionStatus configure(LoggerContext loggers) {
        var encoder = new LayoutWrappingEncoder<ILoggingEvent>();
        encoder.setCharset(UTF_8);
        encoder.setLayout(new Line());
        var console = new ConsoleAppender<ILoggingEvent>();
        console.setContext(loggers);
        console.setTarget("System.err");
        console.setEncoder(encoder);
        console.start();

        // A blocked standard error must not stop an event loop.
        var async = new AsyncAppender();
        async.setContext(loggers);
        async.setQueueSize(WAITING_LINES);
        async.setNeverBlock(true);
        async.setDiscardingThreshold(0); // Otherwise a flood of warnings would push out the lines about changes.

        async.addAppender(console);
        async.start();

        loggers.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.WARN);
        loggers.getLogger("dev.nightjar").setLevel(Level.INFO);
        loggers.getLogger(AUDIT).setLevel(Level.INFO);
        loggers.getLogger(RATIS).setLevel(Level.OFF);
        loggers.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(async);
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }

    /** Sets Nightjar's level only: Netty's debug output is of no use to an operator, and prints what clients sent. */
    public static void set(String level, boolean asJson) {
        Line.asJson = asJson;
        var loggers = (LoggerContext) LoggerFactory.getILoggerFactory();
        loggers.getLogger("dev.nightjar").setLevel(Level.toLevel(level));
        loggers.getLogger(RATIS).setLevel(level.equals("debug") ? Level.INFO : Level.OFF);
    }

    public static void flush() {
        ((LoggerContext) LoggerFactory.getILoggerFactory()).stop();
    }

    private static final class Line extends LayoutBase<ILoggingEvent> {
        static volatile boolean asJson;

        @Override
        public String doLayout(ILoggingEvent event) {
            String trace =
                    event.getThrowableProxy() == null ? "" : ThrowableProxyUtil.asString(event.getThrowableProxy());
            String time = TIME.format(Instant.ofEpochMilli(event.getTimeStamp()));
            return asJson
                    ? json(time, event, trace) + "\n"
                    : time + " " + event.getLevel() + " " + event.getFormattedMessage() + "\n" + trace;
        }

        private static String json(String time, ILoggingEvent event, String trace) {
            ObjectNode line = JsonNodeFactory.instance.objectNode().put("time", time);
            line.put("level", event.getLevel().toString()).put("logger", event.getLoggerName());
            line.put("message", event.getFormattedMessage());
            return (trace.isEmpty() ? line : line.put("exception", trace)).toString();
        }
    }
}
