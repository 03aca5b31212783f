package dev.baton.shop;

import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** Validates request fields. An invalid field gets a 400 that names it. */
final class FieldValidator {
  private FieldValidator() {}

  static long parseNumber(String name, @Nullable String value, long min, long max) {
    String digits = requirePresent(name, value).strip();
    if (digits.matches("[0-9]{1,18}")) {
      long number = Long.parseLong(digits);
      if (number >= min && number <= max) {
        return number;
      }
    }
    throw newBadRequest(
        name
            + " must be a whole number from "
            + min
            + " to "
            + max
            + ", but is \""
            + digits
            + "\".");
  }

  static String requireText(String name, @Nullable String value, int maxLength) {
    String text = requirePresent(name, value);
    if (text.codePointCount(0, text.length()) > maxLength) {
      throw newBadRequest(name + " is longer than " + maxLength + " characters.");
    }
    if (text.chars().anyMatch(Character::isISOControl)) {
      throw newBadRequest(name + " has a control character.");
    }
    return text;
  }

  static ResponseStatusException newBadRequest(String cause) {
    return new ResponseStatusException(HttpStatus.BAD_REQUEST, cause);
  }

  private static String requirePresent(String name, @Nullable String value) {
    if (value == null || value.isEmpty()) {
      throw newBadRequest(name + " is missing.");
    }
    return value;
  }
}
