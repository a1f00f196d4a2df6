from django import template

from goldnote.accounts.two_step import owes_two_step

register = template.Library()
register.filter(owes_two_step)
