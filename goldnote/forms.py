from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    """Draws `{{ form }}` and `{{ field.as_field_group }}` the same way on every page."""

    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"
