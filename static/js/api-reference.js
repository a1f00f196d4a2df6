// Draws the OpenAPI schema with the copy of Swagger UI that this server holds.

import { find } from "./dom.js";
import { csrfToken } from "./requests.js";

const holder = find("#api-reference");
const drawReference = Reflect.get(window, "SwaggerUIBundle");
drawReference({
  domNode: holder,
  url: holder.dataset.schema,
  // Otherwise it asks swagger.io to validate the schema.
  validatorUrl: null,
  defaultModelsExpandDepth: -1,
  /** @param {{headers: Record<string, string | undefined>}} request */
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = csrfToken();
    return request;
  },
});
