package dev.nightjar.server.api;

/** A message's properties in EMQX's JSON, and in what that lacks for repeated user properties and binary correlation data. */
final class PropertyNames {
    static final String FORMAT = "payload_format_indicator";
    static final String EXPIRY = "message_expiry_interval";
    static final String RESPONSE_TOPIC = "response_topic";
    static final String CONTENT_TYPE = "content_type";
    static final String CORRELATION = "correlation_data";
    static final String CORRELATION_BASE64 = "correlation_data_base64";
    static final String USER_PROPERTIES = "user_properties";
    static final String PAIRS = "user_property_pairs";

    private PropertyNames() {}
}
