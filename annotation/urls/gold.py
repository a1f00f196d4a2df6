from django.urls import path

from annotation.api.gold import GoldSetComparison, GoldSetDatasheet, GoldSets
from annotation.views import gold

pages = [
    path("gold/", gold.gold_sets, name="gold_sets"),
    path("gold/freeze/", gold.freeze, name="freeze"),
    path("gold/<int:gold_set_id>/", gold.gold_set, name="gold_set"),
    path("gold/<int:gold_set_id>/items/<int:item_id>/", gold.gold_item, name="gold_item"),
    path("gold/<int:gold_set_id>/datasheet.pdf", gold.datasheet, name="datasheet"),
    path("gold/<int:gold_set_id>/compare/<int:other_id>/", gold.comparison, name="compare_gold_sets"),
]
api = [
    path("gold-sets/", GoldSets.as_view(), name="api_gold_sets"),
    path("gold-sets/<int:gold_set_id>/", GoldSetDatasheet.as_view(), name="api_gold_set"),
    path(
        "gold-sets/<int:gold_set_id>/compare/<int:other_id>/",
        GoldSetComparison.as_view(),
        name="api_compare_gold_sets",
    ),
]
