# `make survey`: how well inquest groups and titles bugs in real software. See docs/grouping-survey.md.
.PHONY: survey survey-cores survey-score

SURVEY_FOLDER ?= $(BUILD)/survey
SURVEY_INQUEST ?= $(BUILD)/inquest

survey: survey-cores
	@$(MAKE) --no-print-directory survey-score

survey-cores:
	@$(PYTHON) -B tests/survey/make_cores.py $(SURVEY_FOLDER) $(SURVEY_PROGRAMS)

survey-score: $(filter $(BUILD)/inquest,$(SURVEY_INQUEST))
	@$(PYTHON) -B tests/survey/score.py $(SURVEY_INQUEST) $(SURVEY_FOLDER) $(SURVEY_PROGRAMS)
