"""The tags that every template can use."""

from django.template import engines


def test_a_table_aligns_columns_of_numbers_and_keeps_users_text_as_text():
    source = '{% table name "#Items" look="compact" %}<tr><td>{{ name }}</td></tr>{% endtable %}'
    assert engines["django"].from_string(source).render({"name": "<b>"}) == (
        '<table class="compact"><thead><tr><th>&lt;b&gt;</th><th class="number">Items</th></tr></thead>'
        "<tbody><tr><td>&lt;b&gt;</td></tr></tbody></table>"
    )
