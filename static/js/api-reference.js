// Draws the OpenAPI schema with the copy of Swagger UI that this server holds.

const holder = /** @type {HTMLElement} */ (document.getElementById("api-reference"));

Reflect.get(
  window,
  "SwaggerUIBundle",
)({
  domNode: holder,
  url: holder.dataset.schema,
  // Otherwise it asks swagger.io to validate the schema.
  validatorUrl: null,
  defaultModelsExpandDepth: -1,
  /** @param {{headers: Record<string, string | undefined>}} request */
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = holder.dataset.csrf;
    return request;
  },
});

export {};
