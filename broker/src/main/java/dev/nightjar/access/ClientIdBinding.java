package dev.nightjar.access;

/** How a listener ties client ids to identities, so that rules about a client id cannot be met by choosing that id. */
public enum ClientIdBinding {
    /** A client may use any id. */
    NONE,
    /** The id must equal the identity. */
    EQUAL,
    /** The id must equal the identity, or begin with it and a character that is neither a letter nor a digit. */
    PREFIX,
    /** The identity takes the place of whatever id the client sent. */
    REPLACE
}
